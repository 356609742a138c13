"""From rows back to their particles: pictures, features, neighbours and montages."""
