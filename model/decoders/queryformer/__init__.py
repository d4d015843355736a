"""One decoder that spans Mask3D (Schult et al., 2023) and QueryFormer (Lu et al., 2023).

Equation numbers are QueryFormer's.
"""
