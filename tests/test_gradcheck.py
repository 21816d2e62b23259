import pytest
import torch

import scratchdl as sd


def spoiled(change):
    class Spoiled(sd.MLP):
        def backprop(self, images, labels):
            loss, outputs = super().backprop(images, labels)
            return change(self, loss), outputs

    return Spoiled(784, 50, 10, seed=1)


def test_a_full_size_model_passes_and_is_left_as_it_was(mnist):
    model = sd.MLP(784, 800, 10, activation="relu", loss="cross_entropy", seed=1)
    model.backprop(*mnist[0][:3])
    before = [(p.clone(), p.grad.clone()) for p in model.parameters()]
    assert sd.check_gradients(model, *mnist[0][:32])
    for p, (values, grad) in zip(model.parameters(), before, strict=True):
        assert torch.equal(p, values) and torch.equal(p.grad, grad)
        assert p.dtype == torch.float32 and not p.requires_grad


@pytest.mark.parametrize("index", range(4))
@pytest.mark.parametrize("factor", [10, 1.001, 0, -1, float("nan")])
def test_both_references_find_the_wrong_parameter(mnist, index, factor):
    def scale(model, loss):
        model.parameters()[index].grad = model.parameters()[index].grad * factor
        return loss

    report = sd.check_gradients(spoiled(scale), *mnist[0][:8])
    assert not report and "WRONG" in str(report)
    assert [bool(check) for check in report.parameters] == [
        i != index for i in range(4)
    ]
    wrong = report.parameters[index]
    assert not wrong.autograd_error < 1e-5 and not wrong.finite_difference_error < 1e-5
    assert wrong.size_ratio == pytest.approx(abs(factor), nan_ok=True)


def test_one_wrong_entry_is_found(mnist):
    def poke(model, loss):
        model.weights[0].grad[17, 400] += 1e-4
        return loss

    assert not sd.check_gradients(spoiled(poke), *mnist[0][:8])


def test_finite_differences_see_what_autograd_cannot(mnist):
    def hide(model, loss):
        return loss + model.biases[0].detach().sum()

    check = sd.check_gradients(spoiled(hide), *mnist[0][:8]).parameters[1]
    assert check.autograd_error < 1e-9 and not check


def test_relus_corner_is_no_false_alarm():
    model = sd.MLP(4, 3, 2, activation="relu", seed=1)
    assert sd.check_gradients(model, torch.zeros(2, 4), torch.tensor([0, 0]))


def test_a_backprop_that_returns_no_tensors_is_named(mnist):
    with pytest.raises(TypeError, match=r"\(loss, outputs\)"):
        sd.check_gradients(spoiled(lambda _, loss: None), *mnist[0][:8])


def test_a_loss_that_autograd_cannot_follow_is_named(mnist):
    with pytest.raises(TypeError, match="detach"):
        sd.check_gradients(spoiled(lambda _, loss: loss.detach()), *mnist[0][:8])
