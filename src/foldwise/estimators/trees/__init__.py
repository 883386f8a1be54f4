"""ID3, C4.5 and CART: one compiled grower, three split rules."""
