"""Steadies the caustics of a picture before it is denoised.

An eye path that meets nothing new repeats its noise in every frame. Light paths start on the casters, so
they are all drawn anew when one of those moves, and a denoiser turns their noise into blotches that flicker.
So two steps work on the caustics alone, with their own variance. history.py applies both.

    holding.py     keeps the frame before, noise and all, and adds only the change that exceeds the noise
    smoothing.py   blurs a caustic that has no feature nearby, far wider than a denoiser would. This also
                   serves frames that are rendered apart
"""
