; The one driver of all elementwise loops, whatever the operands' ranks.
;
; A plan holds the loop, the bytes of a result element, the number of operands, and the bytes of an element
; of each: 0 for one of rank 0. The loop fills one row. It gets a cursor for each operand: where the row
; starts and the step (0 or 1) between elements, or just the value of one of rank 0.

%Plan = type {ptr, i64, i64, [0 x i64]}
%Cursor = type {i64, i64}

define i64 @map(i64 %plan, i64 %a, i64 %b, i64 %c) nounwind {
  %operands = alloca [3 x i64]
  store i64 %a, ptr %operands
  %second = getelementptr i64, ptr %operands, i64 1
  store i64 %b, ptr %second
  %third = getelementptr i64, ptr %operands, i64 2
  store i64 %c, ptr %third
  %pointer = inttoptr i64 %plan to ptr
  %rank = call i64 @broadcast_shape(ptr %pointer, ptr %operands)
  %mismatch = icmp eq i64 %rank, 0
  br i1 %mismatch, label %trap, label %run
run:
  %result = call i64 @fill(ptr %pointer, ptr %operands, i64 %rank)
  ret i64 %result
trap:
  call void @stop(i64 $SHAPE_MISMATCH)
  unreachable
}

; Gives 0 where the operators must run one by one: a mismatch may come after another trap, an empty result
; may hide one, and the log needs each inexact result.
define i64 @map_fused(i64 %plan, ptr %operands, i64 %inexact) nounwind {
entry:
  %pointer = inttoptr i64 %plan to ptr
  %rank = call i64 @broadcast_shape(ptr %pointer, ptr %operands)
  %mismatch = icmp eq i64 %rank, 0
  %logging = load i64, ptr $logging
  %both = and i64 %logging, %inexact
  %logged = icmp ne i64 %both, 0
  %unfit = or i1 %mismatch, %logged
  br i1 %unfit, label %decline, label %look
look:
  %axis = phi i64 [0, %entry], [%next, %filled]
  %place = getelementptr i64, ptr $shape, i64 %axis
  %size = load i64, ptr %place
  %empty = icmp eq i64 %size, 0
  br i1 %empty, label %decline, label %filled
filled:
  %next = add i64 %axis, 1
  %more = icmp ult i64 %next, %rank
  br i1 %more, label %look, label %run
run:
  %result = call i64 @fill(ptr %pointer, ptr %operands, i64 %rank)
  ret i64 %result
decline:
  ret i64 0
}

define internal i64 @arity(ptr %plan) nounwind {
  %field = getelementptr %Plan, ptr %plan, i64 0, i32 2
  %arity = load i64, ptr %field
  ret i64 %arity
}

@no_axes = internal constant %Tensor {ptr null, i64 1, i64 0, [0 x i64] zeroinitializer}

; An operand's header. One of rank 0 gets a stand-in.
define internal ptr @header(ptr %plan, ptr %operands, i64 %which) nounwind {
  %field = getelementptr %Plan, ptr %plan, i64 0, i32 3, i64 %which
  %item_bytes = load i64, ptr %field
  %unboxed = icmp eq i64 %item_bytes, 0
  %place = getelementptr ptr, ptr %operands, i64 %which
  %tensor = load ptr, ptr %place
  %header = select i1 %unboxed, ptr @no_axes, ptr %tensor
  ret ptr %header
}

define internal i64 @count(ptr %tensor) nounwind {
  %field = getelementptr %Tensor, ptr %tensor, i64 0, i32 1
  %count = load i64, ptr %field
  ret i64 %count
}

define internal i64 @rank(ptr %tensor) nounwind {
  %field = getelementptr %Tensor, ptr %tensor, i64 0, i32 2
  %rank = load i64, ptr %field
  ret i64 %rank
}

; The size of the axis that is %back from the end, counting from 1. A missing axis has size 1.
define internal i64 @size_from_end(ptr %tensor, i64 %back) nounwind {
  %rank = call i64 @rank(ptr %tensor)
  %missing = icmp ugt i64 %back, %rank
  br i1 %missing, label %one, label %read
read:
  %axis = sub i64 %rank, %back
  %place = getelementptr %Tensor, ptr %tensor, i64 0, i32 3, i64 %axis
  %size = load i64, ptr %place
  ret i64 %size
one:
  ret i64 1
}

; Puts the result's sizes in the shape buffer and gives its rank, or 0 if the operands do not broadcast.
define internal i64 @broadcast_shape(ptr %plan, ptr %operands) nounwind {
entry:
  %arity = call i64 @arity(ptr %plan)
  br label %widest
widest:
  %i = phi i64 [0, %entry], [%next_i, %widest]
  %so_far = phi i64 [0, %entry], [%rank, %widest]
  %candidate = call ptr @header(ptr %plan, ptr %operands, i64 %i)
  %its_rank = call i64 @rank(ptr %candidate)
  %rank = call i64 @llvm.umax.i64(i64 %so_far, i64 %its_rank)
  %next_i = add i64 %i, 1
  %more_i = icmp ult i64 %next_i, %arity
  br i1 %more_i, label %widest, label %each_axis
each_axis:
  %axis = phi i64 [0, %widest], [%next_axis, %settled]
  %back = sub i64 %rank, %axis
  br label %each_operand
each_operand:
  %j = phi i64 [0, %each_axis], [%next_j, %fits]
  %size = phi i64 [1, %each_axis], [%merged, %fits]
  %operand = call ptr @header(ptr %plan, ptr %operands, i64 %j)
  %own = call i64 @size_from_end(ptr %operand, i64 %back)
  %open = icmp eq i64 %size, 1
  %merged = select i1 %open, i64 %own, i64 %size
  %same = icmp eq i64 %own, %merged
  %stretches = icmp eq i64 %own, 1
  %suits = or i1 %same, %stretches
  br i1 %suits, label %fits, label %mismatch
fits:
  %next_j = add i64 %j, 1
  %more_j = icmp ult i64 %next_j, %arity
  br i1 %more_j, label %each_operand, label %settled
settled:
  %place = getelementptr i64, ptr $shape, i64 %axis
  store i64 %merged, ptr %place
  %next_axis = add i64 %axis, 1
  %more_axes = icmp ult i64 %next_axis, %rank
  br i1 %more_axes, label %each_axis, label %done
done:
  ret i64 %rank
mismatch:
  ret i64 0
}

; Whether each operand has one element or as many as the result, so that one row covers it all.
define internal i1 @is_flat(ptr %plan, ptr %operands, i64 %count) nounwind {
entry:
  %arity = call i64 @arity(ptr %plan)
  br label %each
each:
  %i = phi i64 [0, %entry], [%next, %each]
  %operand = call ptr @header(ptr %plan, ptr %operands, i64 %i)
  %own = call i64 @count(ptr %operand)
  %whole = icmp eq i64 %own, %count
  %single = icmp eq i64 %own, 1
  %flat = or i1 %whole, %single
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %arity
  %go_on = and i1 %flat, %more
  br i1 %go_on, label %each, label %done
done:
  ret i1 %flat
}

; The position in an operand of the element that broadcasting puts at a position of the result.
define internal i64 @source(ptr %operand, ptr %result, i64 %position) nounwind {
entry:
  %rank = call i64 @rank(ptr %operand)
  br label %each
each:
  %back = phi i64 [1, %entry], [%next, %each]
  %rest = phi i64 [%position, %entry], [%outer, %each]
  %stride = phi i64 [1, %entry], [%wider, %each]
  %offset = phi i64 [0, %entry], [%sum, %each]
  %size = call i64 @size_from_end(ptr %result, i64 %back)
  %own = call i64 @size_from_end(ptr %operand, i64 %back)
  %outer = udiv i64 %rest, %size
  %index = urem i64 %rest, %size
  %stretched = icmp eq i64 %own, 1
  %own_index = select i1 %stretched, i64 0, i64 %index
  %term = mul i64 %own_index, %stride
  %sum = add i64 %offset, %term
  %wider = mul i64 %stride, %own
  %next = add i64 %back, 1
  %more = icmp ule i64 %next, %rank
  br i1 %more, label %each, label %done
done:
  ret i64 %sum
}

define internal i64 @fill(ptr %plan, ptr %operands, i64 %rank) nounwind {
entry:
  %loop = load ptr, ptr %plan
  %bytes_field = getelementptr %Plan, ptr %plan, i64 0, i32 1
  %result_bytes = load i64, ptr %bytes_field
  %arity = call i64 @arity(ptr %plan)
  %cursors = alloca %Cursor, i64 %arity
  %result = call ptr @tensor(i64 %rank, i64 %result_bytes)
  %data = load ptr, ptr %result
  %count = call i64 @count(ptr %result)
  %flat = call i1 @is_flat(ptr %plan, ptr %operands, i64 %count)
  %last = call i64 @size_from_end(ptr %result, i64 1)
  %length = select i1 %flat, i64 %count, i64 %last
  br label %each_row
each_row:
  %position = phi i64 [0, %entry], [%next_position, %row]
  %more_rows = icmp ult i64 %position, %count
  br i1 %more_rows, label %each_operand, label %done
each_operand:
  %i = phi i64 [0, %each_row], [%next_i, %aimed]
  %place = getelementptr i64, ptr %operands, i64 %i
  %word = load i64, ptr %place
  %item_field = getelementptr %Plan, ptr %plan, i64 0, i32 3, i64 %i
  %item_bytes = load i64, ptr %item_field
  %unboxed = icmp eq i64 %item_bytes, 0
  br i1 %unboxed, label %aimed, label %aim
aim:
  %operand = inttoptr i64 %word to ptr
  %base = load i64, ptr %operand
  %offset = call i64 @source(ptr %operand, ptr %result, i64 %position)
  %offset_bytes = mul i64 %offset, %item_bytes
  %address = add i64 %base, %offset_bytes
  %own_count = call i64 @count(ptr %operand)
  %own_last = call i64 @size_from_end(ptr %operand, i64 1)
  %own_length = select i1 %flat, i64 %own_count, i64 %own_last
  %moves = icmp ne i64 %own_length, 1
  %own_step = zext i1 %moves to i64
  br label %aimed
aimed:
  %start = phi i64 [%word, %each_operand], [%address, %aim]
  %step = phi i64 [0, %each_operand], [%own_step, %aim]
  %start_field = getelementptr %Cursor, ptr %cursors, i64 %i, i32 0
  store i64 %start, ptr %start_field
  %step_field = getelementptr %Cursor, ptr %cursors, i64 %i, i32 1
  store i64 %step, ptr %step_field
  %next_i = add i64 %i, 1
  %more_operands = icmp ult i64 %next_i, %arity
  br i1 %more_operands, label %each_operand, label %row
row:
  %done_bytes = mul i64 %position, %result_bytes
  %out = getelementptr i8, ptr %data, i64 %done_bytes
  call void %loop(ptr %out, i64 %length, ptr %cursors)
  %next_position = add i64 %position, %length
  br label %each_row
done:
  %answer = ptrtoint ptr %result to i64
  ret i64 %answer
}
