"""The stages that turn reviews into a fit."""
