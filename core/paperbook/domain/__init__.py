"""The product's core concepts, as plain types and pure functions. Nothing here does input or output."""
