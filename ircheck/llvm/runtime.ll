; Calls, memory, traps and hooks. A name after a dollar sign is a constant, or the address of a field of
; the run's state; runtime.py fills them in.

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn

; Runs a closure on the big stack. It leaves a status, and the result if that is 0.
define void @enter(i64 %closure, ptr %stack_top) nounwind noinline optnone {
  %landing = alloca [128 x i64], align 16
  store ptr %landing, ptr $landing
  %jumped = call i32 @_setjmp(ptr %landing) returns_twice
  %first = icmp eq i32 %jumped, 0
  br i1 %first, label %run, label %done
run:
  %result = call i64 @on_stack(ptr %stack_top, ptr @call, i64 %closure, i64 0, ptr $host_stack)
  store i64 %result, ptr $result
  br label %done
done:
  ret void
}

; Calls a function on another stack, and notes in %left where this one's free part begins.
define internal i64 @on_stack(ptr %top, ptr %function, i64 %a, i64 %b, ptr %left) nounwind noinline optnone {
  br label %switch
switch:
  ; An alloca outside the entry block makes LLVM reach this frame without the stack pointer.
  %pin = alloca i64, align 16
  store volatile i64 0, ptr %pin
  %here = call ptr @llvm.stacksave.p0()
  store ptr %here, ptr %left
  call void @llvm.stackrestore.p0(ptr %top)
  %result = call i64 %function(i64 %a, i64 %b)
  call void @llvm.stackrestore.p0(ptr %here)
  ret i64 %result
}

define void @stop(i64 %status) nounwind noreturn noinline cold {
  store i64 %status, ptr $status
  %landing = load ptr, ptr $landing
  call void @_longjmp(ptr %landing, i32 1)
  unreachable
}

; Calls a closure whose arguments are in their slots. A function makes a tail call by leaving the callee
; in `pending` and returning, so tail calls take no stack whatever LLVM does.
define i64 @call(i64 %closure) nounwind {
entry:
  %depth = load i64, ptr $depth_left
  %deeper = sub i64 %depth, 1
  store i64 %deeper, ptr $depth_left
  %pointer = call ptr @llvm.stacksave.p0()
  %here = ptrtoint ptr %pointer to i64
  %lowest = load i64, ptr $stack_lowest
  %lower = call i64 @llvm.umin.i64(i64 %here, i64 %lowest)
  store i64 %lower, ptr $stack_lowest
  %limit = load i64, ptr $stack_limit
  %no_stack = icmp ult i64 %here, %limit
  %no_depth = icmp eq i64 %depth, 0
  %too_deep = or i1 %no_stack, %no_depth
  br i1 %too_deep, label %out_of_memory, label %step
step:
  %callee = phi i64 [%closure, %entry], [%next, %run]
  %steps = load i64, ptr $steps_left
  %no_steps = icmp eq i64 %steps, 0
  br i1 %no_steps, label %out_of_steps, label %run
run:
  %fewer = sub i64 %steps, 1
  store i64 %fewer, ptr $steps_left
  %record = inttoptr i64 %callee to ptr
  %code = load ptr, ptr %record
  %result = call i64 %code(i64 %callee)
  %next = load i64, ptr $pending
  store i64 0, ptr $pending
  %returned = icmp eq i64 %next, 0
  br i1 %returned, label %done, label %step
done:
  store i64 %depth, ptr $depth_left
  ret i64 %result
out_of_steps:
  call void @stop(i64 $OUT_OF_STEPS)
  unreachable
out_of_memory:
  call void @stop(i64 $OUT_OF_MEMORY)
  unreachable
}

; Takes whole words from the arena, free of charge. The arena is a list of chunks from malloc. A chunk
; starts with the next older one and the number of its owners: the arena, and any arrays that view it.
define internal ptr @take(i64 %bytes) nounwind {
  %next = load ptr, ptr $arena_next
  %room = load i64, ptr $arena_room
  %fits = icmp ule i64 %bytes, %room
  br i1 %fits, label %bump, label %grow
bump:
  %after = getelementptr i8, ptr %next, i64 %bytes
  store ptr %after, ptr $arena_next
  %less = sub i64 %room, %bytes
  store i64 %less, ptr $arena_room
  ret ptr %next
grow:
  ; A large object gets a chunk to itself, so that the rest of the current one is not wasted.
  %large = icmp ugt i64 %bytes, 4096
  %wanted = select i1 %large, i64 %bytes, i64 $CHUNK_BYTES
  %size = add i64 %wanted, 16
  %chunk = call ptr @malloc(i64 %size)
  %refused = icmp eq ptr %chunk, null
  br i1 %refused, label %out_of_memory, label %link
link:
  %older = load ptr, ptr $chunks
  store ptr %older, ptr %chunk
  store ptr %chunk, ptr $chunks
  %owners = getelementptr i64, ptr %chunk, i64 1
  store i64 1, ptr %owners
  %start = getelementptr i8, ptr %chunk, i64 16
  br i1 %large, label %done, label %adopt
adopt:
  %free = getelementptr i8, ptr %start, i64 %bytes
  store ptr %free, ptr $arena_next
  %spare = sub i64 %wanted, %bytes
  store i64 %spare, ptr $arena_room
  br label %done
done:
  ret ptr %start
out_of_memory:
  call void @stop(i64 $OUT_OF_MEMORY)
  unreachable
}

define ptr @allocate(i64 %bytes) nounwind {
  %left = load i64, ptr $memory_left
  %fits = icmp ule i64 %bytes, %left
  br i1 %fits, label %charge, label %out_of_memory
charge:
  %less = sub i64 %left, %bytes
  store i64 %less, ptr $memory_left
  %object = call ptr @take(i64 %bytes)
  ret ptr %object
out_of_memory:
  call void @stop(i64 $OUT_OF_MEMORY)
  unreachable
}

; Takes the first object of a chunk, and frees the chunk when it has no owner left.
define void @add_owners(ptr %object, i64 %change) nounwind {
  %owners = getelementptr i64, ptr %object, i64 -1
  %before = atomicrmw add ptr %owners, i64 %change acq_rel
  %after = add i64 %before, %change
  %unowned = icmp eq i64 %after, 0
  br i1 %unowned, label %drop, label %done
drop:
  %chunk = getelementptr i8, ptr %object, i64 -16
  call void @free(ptr %chunk)
  br label %done
done:
  ret void
}

define void @release(ptr %newest) nounwind {
entry:
  br label %test
test:
  %chunk = phi ptr [%newest, %entry], [%older, %drop]
  %end = icmp eq ptr %chunk, null
  br i1 %end, label %done, label %drop
drop:
  %older = load ptr, ptr %chunk
  %object = getelementptr i8, ptr %chunk, i64 16
  call void @add_owners(ptr %object, i64 -1)
  br label %test
done:
  ret void
}

; A new tensor of rank 1 or more, whose sizes are in the shape buffer.
define ptr @tensor(i64 %rank, i64 %item_bytes) nounwind {
entry:
  %left = load i64, ptr $memory_left
  br label %measure
measure:
  ; The bound takes an empty axis as 1, because loops over the other axes still run.
  %axis = phi i64 [0, %entry], [%next_axis, %within]
  %count = phi i64 [1, %entry], [%new_count, %within]
  %bound = phi i64 [%item_bytes, %entry], [%new_bound, %within]
  %place = getelementptr i64, ptr $shape, i64 %axis
  %size = load i64, ptr %place
  %new_count = mul i64 %count, %size
  %walked = call i64 @llvm.umax.i64(i64 %size, i64 1)
  %product = call {i64, i1} @llvm.umul.with.overflow.i64(i64 %bound, i64 %walked)
  %new_bound = extractvalue {i64, i1} %product, 0
  %overflow = extractvalue {i64, i1} %product, 1
  %over_budget = icmp ugt i64 %new_bound, %left
  %refused = or i1 %overflow, %over_budget
  br i1 %refused, label %out_of_memory, label %within
within:
  %next_axis = add i64 %axis, 1
  %more = icmp ult i64 %next_axis, %rank
  br i1 %more, label %measure, label %make
make:
  %shape_bytes = mul i64 %rank, 8
  %header_bytes = add i64 %shape_bytes, 24
  %data_bytes = mul i64 %new_count, %item_bytes
  %padded = add i64 %data_bytes, 7
  %data_words = and i64 %padded, -8
  %bytes = add i64 %header_bytes, %data_words
  %tensor = call ptr @allocate(i64 %bytes)
  %data = getelementptr i8, ptr %tensor, i64 %header_bytes
  store ptr %data, ptr %tensor
  %count_field = getelementptr %Tensor, ptr %tensor, i64 0, i32 1
  store i64 %new_count, ptr %count_field
  %rank_field = getelementptr %Tensor, ptr %tensor, i64 0, i32 2
  store i64 %rank, ptr %rank_field
  %sizes = getelementptr %Tensor, ptr %tensor, i64 0, i32 3
  call void @llvm.memcpy.p0.p0.i64(ptr %sizes, ptr $shape, i64 %shape_bytes, i1 false)
  ret ptr %tensor
out_of_memory:
  call void @stop(i64 $OUT_OF_MEMORY)
  unreachable
}

define void @expect_size(i64 %word, i64 %axis, i64 %wanted) nounwind {
  %tensor = inttoptr i64 %word to ptr
  %place = getelementptr %Tensor, ptr %tensor, i64 0, i32 3, i64 %axis
  %size = load i64, ptr %place
  %same = icmp eq i64 %size, %wanted
  br i1 %same, label %done, label %mismatch
done:
  ret void
mismatch:
  call void @stop(i64 $SHAPE_MISMATCH)
  unreachable
}

; A log is a list of (older entry, site, value).
define internal void @append(ptr %log, ptr %entry, i64 %site, i64 %value) nounwind {
  %older = load i64, ptr %log
  store i64 %older, ptr %entry
  %site_field = getelementptr i64, ptr %entry, i64 1
  store i64 %site, ptr %site_field
  %value_field = getelementptr i64, ptr %entry, i64 2
  store i64 %value, ptr %value_field
  store ptr %entry, ptr %log
  ret void
}

define void @rounded(i64 %site, i64 %value) nounwind {
  %logging = load i64, ptr $logging
  %off = icmp eq i64 %logging, 0
  br i1 %off, label %done, label %log
log:
  ; Not charged, so that logging does not change how the run ends.
  %entry = call ptr @take(i64 24)
  call void @append(ptr $rounded_log, ptr %entry, i64 %site, i64 %value)
  br label %done
done:
  ret void
}

define void @debug(i64 %site, i64 %value) nounwind {
  %entry = call ptr @allocate(i64 24)
  call void @append(ptr $debug_log, ptr %entry, i64 %site, i64 %value)
  %hooked = call i64 @is_hooked(i64 %site)
  %off = icmp eq i64 %hooked, 0
  br i1 %off, label %done, label %show
show:
  call i64 @hook(i64 %site, i64 %value)
  br label %done
done:
  ret void
}

define i64 @is_hooked(i64 %site) nounwind {
  %flags = load ptr, ptr $hooked
  %place = getelementptr i64, ptr %flags, i64 %site
  %flag = load i64, ptr %place
  ret i64 %flag
}

; Calls Python, on the stack that Python came from. It clears the status if all went well.
define i64 @hook(i64 %site, i64 %value) nounwind {
  %unused = alloca ptr
  store i64 $HOOK_FAILED, ptr $status
  %top = load ptr, ptr $host_stack
  %host = load ptr, ptr $host
  %answer = call i64 @on_stack(ptr %top, ptr %host, i64 %site, i64 %value, ptr %unused)
  %status = load i64, ptr $status
  %well = icmp eq i64 %status, 0
  br i1 %well, label %done, label %failed
done:
  ret i64 %answer
failed:
  call void @stop(i64 %status)
  unreachable
}
