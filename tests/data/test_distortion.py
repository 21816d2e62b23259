import math

import pytest
import torch

import scratchdl as sd


def moved_dot(**settings):
    """Where a dot 8 pixels right of the centre of a wide image goes, as (y, x)."""
    images = torch.zeros(400, 1, 31, 41)
    images[:, :, 14:17, 27:30] = 1
    dots = sd.Distortion(**settings, seed=1)(images)[:, 0]
    mass = dots.sum((1, 2))
    y, x = torch.arange(31.0) - 15, torch.arange(41.0) - 20
    return dots.sum(2) @ y / mass, dots.sum(1) @ x / mass


def test_no_distortion_changes_nothing():
    images = torch.rand(3, 2, 9, 12)
    torch.testing.assert_close(sd.Distortion()(images), images, atol=1e-5, rtol=0)


def test_rotation_is_in_degrees_and_keeps_the_radius():
    y, x = moved_dot(rotation=30)
    assert torch.allclose(y.hypot(x), torch.tensor(8.0), atol=0.1)
    angles = y.atan2(x) * 180 / math.pi
    assert (angles.min(), angles.max()) == pytest.approx((-30, 30), abs=1)


def test_shift_is_in_pixels_and_scale_is_a_share():
    y, x = moved_dot(shift=3)
    assert (y.abs().max(), (x - 8).abs().max()) == pytest.approx((3, 3), abs=0.1)
    _, x = moved_dot(scale=0.2)
    assert (x.min(), x.max()) == pytest.approx((8 / 1.2, 8 / 0.8), abs=0.2)


def test_the_elastic_field_moves_pixels_about_as_far_as_asked():
    y, x = moved_dot(elastic=1.0)
    assert (y.std(), x.std()) == pytest.approx((1, 1), abs=0.2)


def test_a_seed_fixes_the_sequence(mnist):
    images = mnist[0].images[:4]
    first, twin = (sd.Distortion(rotation=9, elastic=1, seed=5) for _ in range(2))
    once = first(images)
    assert torch.equal(once, twin(images)) and not torch.equal(once, first(images))


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="scale"):
        sd.Distortion(scale=1)
    with pytest.raises(ValueError, match="Reshape flat"):
        sd.Distortion()(torch.zeros(2, 784))
