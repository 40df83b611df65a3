core_sources += files('assets.c', 'camera.c', 'edit.c', 'engine.c', 'node.c', 'query.c', 'render.c', 'scene.c')
core_args += '-DTINCT_VERSION="@0@"'.format(meson.project_version())
core_sources += files('catalog.c', 'output.c', 'process.c', 'terminal.c', 'views.c')
core_sources += files('description.c', 'json_text.c')
