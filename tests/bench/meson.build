# Without EGL the benchmark still times Tinct alone, and the comparison in the suite skips.
gl_deps = [dependency('egl', required: false), dependency('opengl', required: false)]
has_egl = gl_deps[0].found() and gl_deps[1].found()
bench_options = {'c_args': test_args + [
  '-DHAS_EGL=@0@'.format(has_egl.to_int())]}

bench_deps = [support_dep, dependency('libzip')]
bench_dep = declare_dependency(dependencies: bench_deps, link_with: static_library('bench',
  'bench.c', 'bench_renderer.c', 'generated_inputs.c', 'glb_writer.c', 'mesh_writers.c', 'textured_inputs.c', 'workloads.c',
  dependencies: bench_deps, kwargs: bench_options))

llvmpipe_program = []
if has_egl
  llvmpipe_program += executable('bench-llvmpipe',
    'llvmpipe/batch.c', 'llvmpipe/framebuffer.c', 'llvmpipe/main.c', 'llvmpipe/program.c', 'llvmpipe/textures.c',
    dependencies: [bench_dep, gl_deps, cc.find_library('meshoptimizer')], kwargs: bench_options)
endif

executable('tinct-bench',
  'chart.c', 'command.c', 'effects.c', 'frames.c', 'main.c', 'processes.c', 'release.c', 'scaling.c', 'stress.c', 'survey.c',
  'viewer.c',
  dependencies: bench_dep, kwargs: bench_options)

test_programs += {
  'name': 'llvmpipe',
  'sources': files('test_llvmpipe.c'),
  'dependencies': [bench_dep],
  'depends': llvmpipe_program,
}
