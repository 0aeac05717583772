"""Features of images that do not change with the light."""

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from unshuffle._core.arrays import Floats

_SIDE = 45  # pixels; the blur is one pixel up to this size, and grows with the image beyond it
_MOST_MULTIPLIED = 256  # pixels on a side, up to which the blur is a matrix product
_FLOOR = 0.1  # of the image's mean contrast


def local_contrast(X: Floats, image_shape: tuple[int, ...]) -> Floats:
    """Each image minus its Gaussian blur, divided by the local RMS of that difference.

    The rows of X are images of `image_shape`, which is (height, width) or has channels last.
    """
    height, width = image_shape[:2]
    sigma = max(1.0, np.sqrt(height * width) / _SIDE)
    small = max(height, width) <= _MOST_MULTIPLIED
    if small:
        down = gaussian_filter1d(np.eye(height, dtype=np.float32), sigma, 0)
        across = gaussian_filter1d(np.eye(width, dtype=np.float32), sigma, 0)

    def blurred(images: Floats) -> Floats:
        if small:  # several times faster than the filter
            return down @ (images.reshape(-1, width) @ across.T).reshape(images.shape)
        return gaussian_filter(images, (0, 0, sigma, sigma))

    images = np.reshape(X, (len(X), height, width, -1)).transpose(0, 3, 1, 2)
    # Less its first pixel, a flat image is exactly zero, with no rounding error to magnify.
    images = (images - images[:, :, :1, :1]).astype(np.float32, order="C")
    detail = images - blurred(images)
    spread = np.sqrt(blurred(detail**2))
    detail /= spread + (_FLOOR * spread.mean(axis=(1, 2, 3), keepdims=True) + 1e-30)
    return detail.transpose(0, 2, 3, 1).reshape(len(X), -1)
