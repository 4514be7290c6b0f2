"""The reference for the rasterisers: a ray caster in NumPy."""

import numpy as np

from floatscope.gl.mesh.camera import NEAR

SNAP = 1 / 256  # pixels: rounding to fixed point moves a corner by less than this


def cast(shot):
    """Every output by casting rays, and where a pixel is clear of all edges and crossings."""
    camera, mesh = shot.camera, shot.mesh
    rows, columns = np.mgrid[: camera.height, : camera.width] + 0.5
    seen = (mesh.vertices - camera.pivot) @ camera.rotation.T

    def shoot(right, down):
        x = (columns + right - camera.centre[0]) * camera.pixel_size[0]
        y = (camera.centre[1] - rows - down) * camera.pixel_size[1]
        start = np.dstack([x * camera.distance, y * camera.distance, 0 * x])
        ray = np.dstack([-x * camera.convergence, -y * camera.convergence, 1 + 0 * x])
        best = np.full((*x.shape, 6), np.nan)
        for number, face in enumerate(mesh.faces):
            a, b, c = seen[face]
            normal = np.cross(b - a, c - a)
            height = (a - start) @ normal / (ray @ normal)
            u, v, _ = np.moveaxis(
                (start + height[..., None] * ray - a) @ np.linalg.inv([b - a, c - a, normal]), 2, 0
            )
            ahead = camera.distance - camera.convergence * height >= NEAR * camera.distance
            hit = (u >= 0) & (v >= 0) & (u + v <= 1) & ahead & ~(height <= best[..., 0])
            value = np.dstack([1 - u - v, u, v]) @ mesh.values["stress"][face]
            facing = np.sign(ray @ normal)[..., None] * normal / np.linalg.norm(normal)
            best[hit] = np.dstack([height, value, 0 * x + number, facing])[hit]
        return best

    best = shoot(0, 0)
    around = np.array(
        [shoot(right, down) for right in (-2 * SNAP, 2 * SNAP) for down in (-2 * SNAP, 2 * SNAP)]
    )
    clear = (np.nan_to_num(around[..., 2], nan=-1) == np.nan_to_num(best[..., 2], nan=-1)).all(axis=0)
    outputs = {
        "height": best[..., 0] + camera.pivot[2],
        "depth": camera.eye - best[..., 0],
        "value": best[..., 1],
        "triangle": best[..., 2],
        "normals": best[..., 3:],
    }
    shifts = np.nan_to_num(np.abs(around - best).max(axis=0))  # what moving the corners can change
    return outputs, clear, {"height": shifts[..., 0], "depth": shifts[..., 0], "value": shifts[..., 1]}
