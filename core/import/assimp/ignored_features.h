// Detects the features that assimp imports but the conversion to glTF discards.
#pragma once

#include <assimp/scene.h>

// `feature` is a plural noun phrase, such as "bump maps".
typedef void (*IgnoredFeatureCallback)(const char *feature);

// May pass a feature of `scene` to `callback` more than once.
void report_ignored_features(const struct aiScene *scene, IgnoredFeatureCallback callback);
