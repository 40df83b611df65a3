core_sources += files(
  'attachment_pool.c', 'curve_links.c', 'draw_list.c',
  'frame_loop.c', 'renderer.c', 'scene_evaluator.c', 'shader_program.c',
  'camera_fit/bounds_sampler.c', 'camera_fit/camera_fit.c', 'camera_fit/framed_items.c',
  'camera_fit/motion_range.c', 'camera_fit/projection.c',
  'deform/adjacency.c', 'deform/deformations.c', 'deform/derived_model.c', 'deform/link.c', 'deform/model_cache.c',
  'lighting/environment.c', 'lighting/shadow_catcher.c', 'lighting/shadow_frustum.c', 'lighting/shadow_maps.c',
  'lighting/backdrop.c', 'lighting/background.c', 'lighting/occlusion.c', 'lighting/shadow_casters.c',
  'lighting/environment_prefilter.c', 'lighting/view_state.c',
  'passes/camera_passes.c', 'passes/coverage_pass.c', 'passes/evaluation_passes.c', 'passes/lighting_passes.c',
  'passes/pass_list.c', 'passes/texture_pass.c',
)
kernel_sources += files(
  'item_transform.c',
  'camera_fit/support_function.c',
  'deform/normal_kernels.c', 'deform/position_kernels.c',
  'lighting/background_kernels.c', 'lighting/environment_source.c',
  'lighting/occlusion_splat.c', 'lighting/occlusion_sweep.c',
  'lighting/environment_kernels.c', 'lighting/shadow_catcher_kernels.c', 'lighting/shadow_kernels.c',
)

core_sources += files('effects/post_processor.c')
kernel_sources += files('effects/blur_pyramid.c', 'effects/effect_sweep.c', 'effects/overlay.c', 'effects/tile_window.c')
core_sources += files('texture_feedback.c', 'view_batch.c')
core_sources += files('refraction/scene_color.c')
kernel_sources += files('refraction/scene_color_kernels.c')

# The studio is prefiltered on the build machine, because doing so at run time would slow every start.
studio_generator = executable('studio-generator',
  'lighting/studio_generator.c', 'lighting/environment_prefilter.c', 'lighting/environment_kernels.c',
  '../base/memory.c',
  include_directories: [public_include, core_include],
  c_args: ['-D_GNU_SOURCE', '-ffp-contract=off'], link_args: '-lm',
  override_options: ['c_std=c2x'], native: true)
core_sources += custom_target('studio_data', output: 'studio_data.c', command: studio_generator, capture: true)
