"""Starting a network from a bundle's weights."""

from pathlib import Path

from safetensors.torch import load_file

from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.networks.architectures import Classifier
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import WEIGHTS_FILE


def start_from(folder: Path, network: Classifier, dataset: Dataset) -> list[int]:
    """Load a bundle's weights. Outputs that only the new network has, such as hints, stay as they are.

    Returns the places of the classes that are new. A new subclass gets half of its parent's every answer.
    """
    card = read_card(folder)
    if not (folder / WEIGHTS_FILE).is_file():
        raise InputError(f"Cannot start from {card.name}, which has no {WEIGHTS_FILE}")
    if not set(card.classes) <= set(dataset.classes):
        raise InputError(f"Cannot start from {card.name}, whose classes are {', '.join(card.classes)}")
    weights, fresh = load_file(folder / WEIGHTS_FILE), network.state_dict()
    names, new = [*card.classes, *[None] * card.can_decline], [*dataset.classes, None]
    try:
        for layer in list(fresh)[-2:]:  # the last layer's weights and biases
            rows = dict(zip(names, weights[layer].float(), strict=True))
            # A subclass's row says how it differs from its parent's.
            rows |= {name: rows[name] + rows[parent] for name, parent in card.parents.items()}
            for place, name in enumerate(new[: len(fresh[layer])]):
                if (parent := dataset.parents.get(str(name))) in card.classes:
                    fresh[layer][place] = rows.get(name, rows[parent]) - rows[parent]
                elif name in rows:
                    fresh[layer][place] = rows[name]
            weights[layer] = fresh[layer]
        network.load_state_dict(weights)
    except KeyError, RuntimeError:
        raise InputError(
            f"Cannot start from {card.name}, whose layers differ from the recipe's. "
            "Copy `network`, `width`, `pooled_head` and `head_width` from its card.json"
        ) from None
    return [place for place, name in enumerate(dataset.classes) if name not in card.classes]
