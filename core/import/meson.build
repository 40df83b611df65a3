core_sources += files(
  'assemble.c', 'import.c', 'path_resolver.c', 'materials.c', 'polygons.c', 'external_files.c', 'reader.c', 'format.c',
  'references/decompress.c', 'references/file_names.c', 'references/gltf_uris.c', 'references/lister.c',
  'references/obj_files.c', 'references/ply_textures.c', 'references/text_encoding.c', 'tokenizer.c',
  'assemble_primitives.c', 'assemble_vertices.c', 'metadata.c', 'recovery.c', 'vertex_colors.c',
  'off/off.c',
  'stl/stl.c', 'stl/ascii.c', 'stl/colors.c', 'stl/facet.c', 'stl/facet_count.c',
  'obj/geometry.c', 'obj/mtl_convert.c', 'obj/mtl_parser.c', 'obj/mtl_table.c',
  'obj/obj.c', 'obj/texture_options.c', 'obj/texture_packing.c', 'obj/truncation.c', 'obj/zbrush_colors.c',
  'ply/blocks.c', 'ply/colors.c', 'ply/header.c', 'ply/named_attributes.c', 'ply/ply.c', 'ply/record.c',
  'ply/splats.c', 'ply/vertices.c',
)
subdir('archive')
subdir('3mf')
subdir('gltf')
subdir('helper')
subdir('assimp')
subdir('draco')
core_deps += [dependency('zlib')]
