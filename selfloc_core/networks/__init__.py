"""The methods that train a network. Only this package imports torch."""
