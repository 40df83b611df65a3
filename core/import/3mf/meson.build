core_sources += files(
  'build.c', 'filaments.c', 'gradient.c', 'layers.c', 'leaf_scanner.c', 'mesh_builder.c', 'mesh_parser.c',
  'namespaces.c', 'package.c', 'paint.c', 'part.c', 'properties.c', 'slicer.c', 'source_normals.c', 'subdivision.c',
  'surface.c', 'tag.c', 'texture_baker.c', 'xml.c',
)
core_deps += dependency('expat')
