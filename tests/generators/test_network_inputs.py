import numpy as np

from ircheck import parse
from ircheck.generators.network_inputs import with_network_inputs

ENCODER = parse("""
def @main(%ids: Tensor[(batch, words), int64], %kinds: Tensor[(batch, words), int32],
          %mask: Tensor[(batch, words), int64]) {
  let %table = tensor([[1]], dtype="float32");
  let %counted = where(%ids < 0i64, %ids + 50i64, %ids);
  let %words = take(broadcast_to(%table, shape=[50, 4]), %counted, axis=0, mode="fast");
  let %kind = take(broadcast_to(%table, shape=[2, 4]), %kinds, axis=0, mode="fast");
  (%words + %kind) * expand_dims(cast(%mask, dtype="float32"), axis=2)
}""")


def test_tokens_are_known_and_masks_start_with_ones():
    inputs = with_network_inputs(ENCODER, [])
    assert [ids.shape for ids, _, _ in inputs] == [(2, 9), (1, 32), (4, 4)]
    ids, kinds, masks = (np.concatenate([x.ravel() for x in each]) for each in zip(*inputs, strict=True))
    assert 0 <= ids.min() < 5 and 45 < ids.max() < 50
    assert set(kinds) == set(masks) == {0, 1}
    assert all(mask[:, 0].all() and (np.diff(mask) <= 0).all() for _, _, mask in inputs)


def test_a_small_program_keeps_its_inputs():
    given = [(np.float32([1, 2]),)]
    assert with_network_inputs(parse("def @main(%x: Tensor[(2), float32]) { exp(%x) }"), given) == given


def test_large_weights_are_generated_once_for_each_shape():
    module = parse("def @main(%x: Tensor[(n), float32], %w: Tensor[(1100, 1000), float32]) { (%x, %w) }")
    weights = np.ones((1100, 1000), "float32")
    inputs = with_network_inputs(module, [(np.ones(size, "float32"), weights) for size in (2, 2, 3)])
    assert [x.size for x, w in inputs if w is weights] == [2, 3]
    assert len(inputs) == 4
