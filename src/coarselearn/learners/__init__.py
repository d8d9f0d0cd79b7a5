"""The base classes that make a method a scikit-learn classifier."""
