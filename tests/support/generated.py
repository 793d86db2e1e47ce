"""What generated programs must amount to, under either driver."""

from statistics import mean

from ircheck.ir.runs import Budget, Returned

BUDGET = Budget(steps=2000, memory=4 << 20)


def assert_active(activities):
    assert mean(each.nodes for each in activities) >= 60
    assert mean(each.operator_calls for each in activities) >= 10
    for feature in ("closure", "ref_write", "match", "recursion", "dynamic_shape"):
        assert mean(feature in each.features for each in activities) >= 0.3, feature
    assert mean(each.result_varies for each in activities) >= 0.8
    assert mean(each.branch_varies for each in activities) >= 0.5
    assert mean(any(isinstance(run.outcome, Returned) for run in each.runs) for each in activities) >= 0.95
