from math import inf, nan

from support.one_operator import assert_same, counting, f32, hazards_of, i32, refusal_of, result_of

from ircheck.ir.dtypes import array


def test_quantize_saturates_and_gives_zero_for_nan():
    args = f32([3e9, -inf, nan, 0.49999997]), f32(1), i32(0)
    assert_same(result_of("qnn.quantize", *args, out_dtype="int32"), i32([2**31 - 1, -(2**31), 0, 0]))
    assert "cast-range" in hazards_of("qnn.quantize", f32([3e9]), *args[1:], out_dtype="int32")
    assert not hazards_of("qnn.quantize", f32([3e9]), *args[1:], out_dtype="int8")


def test_each_channel_may_have_its_own_scale_and_zero_point():
    parameters = f32([1, 0.5]), i32([0, 10])
    quantized = result_of("qnn.quantize", counting(2, 2), *parameters, out_dtype="uint8", axis=0)
    assert_same(quantized, array([[1, 2], [16, 18]], "uint8"))
    assert_same(
        result_of("qnn.dequantize", quantized, *parameters, out_dtype="float32", axis=0), counting(2, 2)
    )


def test_dequantize_neither_wraps_nor_overflows_float16():
    args = i32([2**31 - 1]), f32(1), i32(-1)
    assert_same(result_of("qnn.dequantize", *args, out_dtype="float32"), f32([2**31]))
    assert_same(result_of("qnn.dequantize", *args, out_dtype="float16"), array([65504], "float16"))
    assert "wide-overflow" in hazards_of("qnn.dequantize", *args, out_dtype="float32")


def test_wrong_parameters_are_named():
    x = counting(2, 3)
    assert "zero_point of dtype int32" in refusal_of("qnn.quantize", x, f32(1), f32(0), out_dtype="int8")
    assert "the length of scale" in refusal_of("qnn.quantize", x, f32([1, 1]), i32(0), out_dtype="int8")
