target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; Each thread adds 100 to a plain counter, one at a time, under a lock.
define void @count(i32* %lock, i32* %counter) {
entry:
  br label %next
next:
  %turn = phi i32 [ 0, %entry ], [ %after, %locked ]
  br label %spin
spin:
  %pair = cmpxchg i32* %lock, i32 0, i32 1 acquire monotonic
  %taken = extractvalue { i32, i1 } %pair, 1
  br i1 %taken, label %locked, label %spin
locked:
  %old = load i32, i32* %counter
  %new = add i32 %old, 1
  store i32 %new, i32* %counter
  %held = atomicrmw xchg i32* %lock, i32 0 release
  %after = add i32 %turn, 1
  %more = icmp ult i32 %after, 100
  br i1 %more, label %next, label %done
done:
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{void (i32*, i32*)* @count, !"kernel", i32 1}
!nvvmir.version = !{!1}
!1 = !{i32 2, i32 0}
