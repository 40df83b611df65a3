// Imports small files, and inspects the resulting scene.
#pragma once

#include "import/import.h"
#include "support/support.h"

#define SAMPLE_DIRECTORY SOURCE_DIR "/tests/fuzz/seeds/"

extern Scene *scene; // of the last import
extern TinctError last_error;
extern char warnings[4096]; // of the last import, one per line
extern ImportOptions options;

bool try_import(const char *path);
// load_file and load_text require the import to succeed, and return the first mesh.
const Mesh *load_file(const char *path);
const Mesh *load_text(const char *name, const char *text);
// Requires the import of `text`, as the file `name`, to fail, and returns the error message.
const char *get_import_error(const char *name, const char *text);
// For cmocka's group teardown.
int release_scene(void **state);

// Copies the 2x2 sample image to `name` in the temporary directory.
const char *write_sample_image(const char *name);
// Writes the 3MF file `name`, which contains `model_xml` and the sample image.
const char *write_3mf(const char *name, const char *model_xml);

// The bounds of all meshes, transformed by the matrices of their nodes.
Box compute_world_bounds(void);
// Computes the area of all triangles of `mesh` projected along z. Back-facing triangles are negative in
// `*signed_area`.
void compute_projected_areas(const Mesh *mesh, double *signed_area, double *absolute_area);
// Returns nullptr if `material` has no parameter `name`.
const Value *find_parameter(const Material *material, const char *name);
// Returns the index of the vertex of `submesh` at `position`, in file coordinates.
size_t find_vertex(const Mesh *mesh, const Submesh *submesh, Vector position);
void assert_same_geometry(const char *name, const char *reference_text, const char *variant_text);
// Requires exactly one warning, which contains `expected_warning`, or no warning if `expected_warning` is
// nullptr.
void assert_only_warning(const char *expected_warning);
