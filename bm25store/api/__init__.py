"""The public objects, which coordinate the layers below and hold no algorithm."""
