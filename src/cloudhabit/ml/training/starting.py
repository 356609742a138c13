"""Starting a network from a bundle's weights."""

import math
from pathlib import Path

from safetensors.torch import load_file

from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.networks.architectures import Classifier
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import WEIGHTS_FILE


def start_from(folder: Path, network: Classifier, dataset: Dataset) -> None:
    """Load a bundle's weights. Outputs that only the new network has, such as hints, stay as they are.

    A new subclass shares its parent's answers with it, so that together they answer as the parent did.
    """
    card = read_card(folder)
    if not (folder / WEIGHTS_FILE).is_file():
        raise InputError(f"Cannot start from {card.name}, which has no {WEIGHTS_FILE}")
    if not set(card.classes) <= set(dataset.classes):
        raise InputError(f"Cannot start from {card.name}, whose classes are {', '.join(card.classes)}")
    weights, fresh = load_file(folder / WEIGHTS_FILE), network.state_dict()
    last = list(fresh)[-2:]  # the last layer's weights and biases
    sources = [dataset.classes[place] for place in dataset.parent_places(card.classes)]
    rows = {new: card.classes.index(name) for new, name in enumerate(sources) if name in card.classes}
    if card.can_decline and len(fresh[last[1]]) > len(sources):
        rows[len(sources)] = len(card.classes)
    try:
        for name in last:
            fresh[name][list(rows)] = weights[name][list(rows.values())].float()
            weights[name] = fresh[name]
        for place, name in enumerate(sources):
            weights[last[1]][place] -= math.log(sources.count(name))
        network.load_state_dict(weights)
    except (KeyError, RuntimeError):
        raise InputError(
            f"Cannot start from {card.name}, whose layers differ from the recipe's. "
            "Copy `network`, `width`, `pooled_head` and `head_width` from its card.json"
        ) from None
