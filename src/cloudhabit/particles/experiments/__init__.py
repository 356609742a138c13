"""The experiments of Przybylo et al. (2022), and their figures."""
