core_sources += files(
  'bounds.c', 'curve_roots.c', 'discard.c', 'fans.c', 'finalize.c', 'framed_bounds.c', 'gather.c', 'interpolate.c',
  'mesh.c', 'mesh_batch.c',
  'meshlet_bounds.c', 'meshlets.c', 'model_meshes.c', 'normals.c', 'one_ring.c', 'outliers.c', 'parallel.c',
  'patches.c', 'point_cloud.c', 'primitives.c', 'ring_edges.c', 'subdivide.c', 'tangents.c', 'topology.c',
  'triangle_soup.c', 'triangulate.c', 'update.c', 'validate.c', 'validate_normals.c', 'weld.c', 'winding.c',
)
