import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from programs import wait_for

from cloudhabit.models.runtime import Model
from cloudhabit.particles.instrument import HABIT
from cloudhabit.service.batching import BatchingModel


def test_requests_that_arrive_during_a_run_share_the_next():
    plain, release, sizes = HABIT.load(HABIT.bundled), threading.Event(), []

    class Held(Model):
        def run(self, inputs):
            sizes.append(len(inputs))
            release.wait(60)
            return plain.run(inputs)

    model = BatchingModel.of(Held(plain.card, plain.weights, plain.feed))
    rng = np.random.default_rng(0)
    images = [rng.integers(0, 256, (side, side), np.uint8) for side in (40, 40, 20, 40, 40)]
    with ThreadPoolExecutor(5) as pool:
        answers = [pool.submit(model.logits, images[:1])]
        wait_for(lambda: sizes)
        answers += [pool.submit(model.logits, [image]) for image in images[1:]]
        wait_for(lambda: len(model._waiting) == 4)
        release.set()
    assert sorted(sizes) == [1, 1, 3]  # the small picture has an input size of its own
    np.testing.assert_allclose(
        np.vstack([each.result() for each in answers]), plain.logits(images), atol=1e-5
    )
