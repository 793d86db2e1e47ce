"""LambdaLift crashes on two equal recursive closures that each hold another closure.

TVM 0.19.0. At fault: relay.LambdaLift.
Expected: both are lifted.
Actual: "lifted function hash collision".
Likely cause: a lifted function is named by the hash of its source, but the two differ once lifted.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
type T10[A] { T10a, T10b(A, T10[A]), T10c(fn (Tensor[(4), float32]) -> float32, A, T10[A]), T10d(A) }
type T11[A] { T11a, T11b(A, T11[A]) }

def @main() -> int32 {
  let %f = fn () {
    let %h = fn (%b: T10[int32], %c: T11[int32]) -> T11[int32] {
      match (%b) {
        T10a => %c,
        T10b(%d, %e) => %h(%e, %c),
        T10c(%f2, %a2, %b2) => (fn () { %h(%b2, %c) })(),
        T10d(%c2) => %c,
      }
    };
    let %a = %h(T10b(0, T10d(8)), T11a);
    ()
  };
  let %g = fn () {
    let %g2 = fn (%e2: T10[int32], %a3: T11[int32]) -> T11[int32] {
      match (%e2) {
        T10a => %a3,
        T10b(%b3, %c3) => %g2(%c3, %a3),
        T10c(%h2, %d3, %e3) => (fn () { %g2(%e3, %a3) })(),
        T10d(%a4) => %a3,
      }
    };
    let %d2 = %g2(T10b(0, T10d(8)), T11a);
    ()
  };
  1
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.LambdaLift()(mod)
mod = relay.transform.InferType()(mod)
