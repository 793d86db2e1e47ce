; Scalar operations that take several instructions. Level 0 calls the runtime's copy, and the other levels
; get their own to inline, so none of these may call another. They have no branches, so that they vectorize.
;
; A 16-bit float travels as its bits. LLVM's own half and bfloat need routines that a process may lack.

define float @from_float16(i32 %bits) nounwind {
  %magnitude = and i32 %bits, 32767
  %shifted = shl i32 %magnitude, 13
  ; Rebiases the exponent by 112.
  %normal = add i32 %shifted, 939524096
  %special = or i32 %shifted, 2139095040
  ; A subnormal counts units of 2^-24.
  %units = sitofp i32 %magnitude to float
  %scaled = fmul float %units, 0x3E70000000000000
  %subnormal = bitcast float %scaled to i32
  %is_small = icmp ult i32 %magnitude, 1024
  %is_special = icmp uge i32 %magnitude, 31744
  %finite = select i1 %is_small, i32 %subnormal, i32 %normal
  %unsigned = select i1 %is_special, i32 %special, i32 %finite
  %sign = and i32 %bits, 32768
  %high_sign = shl i32 %sign, 16
  %wide = or i32 %unsigned, %high_sign
  %value = bitcast i32 %wide to float
  ret float %value
}

define i32 @to_float16(float %value) nounwind {
  %bits = bitcast float %value to i32
  %magnitude = and i32 %bits, 2147483647
  ; Rebiases, and rounds to even on the 13 bits that go. A carry may run on to infinity.
  %kept = lshr i32 %magnitude, 13
  %odd = and i32 %kept, 1
  %rebiased = sub i32 %magnitude, 939520001
  %nudged = add i32 %rebiased, %odd
  %rounded = lshr i32 %nudged, 13
  %normal = call i32 @llvm.umin.i32(i32 %rounded, i32 31744)
  ; Floats near 0.5 are 2^-24 apart, so adding it rounds to a subnormal's units.
  %absolute = bitcast i32 %magnitude to float
  %aligned = fadd float %absolute, 0.5
  %aligned_bits = bitcast float %aligned to i32
  %subnormal = sub i32 %aligned_bits, 1056964608
  %is_small = icmp ult i32 %magnitude, 947912704
  %is_nan = icmp ugt i32 %magnitude, 2139095040
  %number = select i1 %is_small, i32 %subnormal, i32 %normal
  %unsigned = select i1 %is_nan, i32 32256, i32 %number
  %high = lshr i32 %bits, 16
  %sign = and i32 %high, 32768
  %narrow = or i32 %unsigned, %sign
  ret i32 %narrow
}

define float @from_bfloat16(i32 %bits) nounwind {
  %wide = shl i32 %bits, 16
  %value = bitcast i32 %wide to float
  ret float %value
}

define i32 @to_bfloat16(float %value) nounwind {
  %bits = bitcast float %value to i32
  %kept = lshr i32 %bits, 16
  %odd = and i32 %kept, 1
  %almost_half = add i32 %bits, 32767
  %nudged = add i32 %almost_half, %odd
  %rounded = lshr i32 %nudged, 16
  %is_nan = fcmp uno float %value, %value
  %narrow = select i1 %is_nan, i32 32704, i32 %rounded
  ret i32 %narrow
}

define float @min_float(float %x, float %y) nounwind {
  %least = call float @llvm.minimum.f32(float %x, float %y)
  ret float %least
}

define float @max_float(float %x, float %y) nounwind {
  %greatest = call float @llvm.maximum.f32(float %x, float %y)
  ret float %greatest
}

define double @min_double(double %x, double %y) nounwind {
  %least = call double @llvm.minimum.f64(double %x, double %y)
  ret double %least
}

define double @max_double(double %x, double %y) nounwind {
  %greatest = call double @llvm.maximum.f64(double %x, double %y)
  ret double %greatest
}

; The processor faults on a divisor of 0, and on the least integer over -1. Both divide by 1 instead.
define i64 @sdiv(i64 %x, i64 %y) nounwind {
  %next = add i64 %y, 1
  %awkward = icmp ult i64 %next, 2
  %divisor = select i1 %awkward, i64 1, i64 %y
  %quotient = sdiv i64 %x, %divisor
  %signed = mul i64 %x, %y
  %result = select i1 %awkward, i64 %signed, i64 %quotient
  ret i64 %result
}

define i64 @srem(i64 %x, i64 %y) nounwind {
  %next = add i64 %y, 1
  %awkward = icmp ult i64 %next, 2
  %divisor = select i1 %awkward, i64 1, i64 %y
  %remainder = srem i64 %x, %divisor
  ret i64 %remainder
}

define i64 @udiv(i64 %x, i64 %y) nounwind {
  %divisor = call i64 @llvm.umax.i64(i64 %y, i64 1)
  %quotient = udiv i64 %x, %divisor
  ret i64 %quotient
}

define i64 @urem(i64 %x, i64 %y) nounwind {
  %divisor = call i64 @llvm.umax.i64(i64 %y, i64 1)
  %remainder = urem i64 %x, %divisor
  ret i64 %remainder
}
