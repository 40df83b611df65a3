core_sources += files(
  'attachment.c', 'clip.c', 'downsample.c', 'draw_state.c', 'duplicates.c', 'pipeline_state.c', 'raster.c',
)
kernel_sources += files(
  'a_buffer.c', 'attribute_setup.c', 'bin_sort.c', 'binning.c', 'depth_ties.c', 'interpolate.c', 'kernels.c',
  'project.c', 'rasterize.c', 'resolve.c', 'shade.c', 'tie_filter.c', 'tile.c',
)
kernel_sources += files('adjacency.c', 'base_color.c', 'face_colors.c')
kernel_sources += files('gradients.c', 'patterns.c')
kernel_sources += files('covering_triangles.c', 'depth_peeling.c', 'translucency.c')

# Float frames, for effects, supersampling and the normal and linear color outputs.
core_sources += files('hdr_frame.c', 'tiled_image.c')
kernel_sources += files('encode.c', 'float_resolve.c', 'float_tiles.c', 'hdr_composite.c', 'normals.c')
kernel_sources += files('polygon_edges.c')

core_sources += files('curves/curve_pass.c')
kernel_sources += files(
  'curves/curve_composite.c', 'curves/curve_emission.c', 'curves/curve_tile.c', 'curves/root_inputs.c',
  'curves/segment_setup.c',
)

# Scan conversion of small triangles.
kernel_sources += files('span_list.c', 'spans.c', 'triangle_cull.c')
