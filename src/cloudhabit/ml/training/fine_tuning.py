"""Training further from a bundle's weights."""

from collections.abc import Sequence

from safetensors.torch import load_file

from cloudhabit.errors import InputError
from cloudhabit.ml.networks.architectures import Classifier
from cloudhabit.ml.tasks import Task
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import WEIGHTS_FILE


def start_from(reference: str, network: Classifier, classes: Sequence[str], task: Task) -> None:
    """Load a bundle's weights. Outputs that only the new network has, such as hints, stay as they are."""
    folder = task.folder_of(reference)
    card = read_card(folder)
    if not (folder / WEIGHTS_FILE).is_file():
        raise InputError(f"Cannot start from {reference}, which has no {WEIGHTS_FILE}")
    if list(card.classes) != list(classes):
        raise InputError(f"Cannot start from {reference}, whose classes are {', '.join(card.classes)}")
    weights, fresh = load_file(folder / WEIGHTS_FILE), network.state_dict()
    shared = min(len(classes) + card.can_decline, len(next(reversed(fresh.values()))))
    try:
        for name in list(fresh)[-2:]:  # the last layer's weights and biases
            fresh[name][:shared] = weights[name][:shared]
            weights[name] = fresh[name]
        network.load_state_dict(weights)
    except (KeyError, RuntimeError):
        raise InputError(
            f"Cannot start from {reference}, whose layers differ from the recipe's. "
            "Copy `network`, `width`, `pooled_head` and `head_width` from its card.json"
        ) from None
