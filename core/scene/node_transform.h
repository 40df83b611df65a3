// A node's local transform as translation, Euler angles and scale, regardless of the stored representation.
#pragma once

#include "scene/scene.h"

// Folds `rotation` and `matrix` into position, orientation and scale. Any shear in `matrix` is lost.
void node_decompose_transform(Node *node);

// The inverse of quaternion_create_from_euler_degrees. Returns the solution for `rotation` with the smaller
// sum of absolute angles.
Vector quaternion_compute_euler_degrees(Quaternion rotation);
