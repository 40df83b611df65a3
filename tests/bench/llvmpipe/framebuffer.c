// The headless OpenGL context and its framebuffers.
#include "bench/llvmpipe/llvmpipe.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <string.h>

const char *create_gl_context(void) {
    static const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, nullptr);
    if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API))
        return nullptr;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) ||
        !strstr((const char *)glGetString(GL_RENDERER), "llvmpipe"))
        return nullptr;
    const char *mesa_version = strstr((const char *)glGetString(GL_VERSION), "Mesa ");
    return mesa_version
               ? format_string("%.*s", (int)strspn(mesa_version + 5, "0123456789."), mesa_version + 5)
               : nullptr;
}

static GLuint create_attachment(const RenderSettings *settings, int sample_count, GLenum format) {
    GLuint texture = 0;
    glCreateTextures(sample_count > 1 ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D, 1, &texture);
    if (sample_count > 1)
        glTextureStorage2DMultisample(texture, sample_count, format, settings->width, settings->height,
                                      GL_TRUE);
    else
        glTextureStorage2D(texture, 1, format, settings->width, settings->height);
    return texture;
}

// A texture view that exposes each sample of `original_texture` as one integer.
static GLuint create_integer_view(GLuint original_texture, GLenum target) {
    GLuint view_texture = 0;
    glGenTextures(1, &view_texture);
    glTextureView(view_texture, target, original_texture, GL_R32UI, 0, 1, 0, 1);
    return view_texture;
}

static GLuint create_framebuffer(GLuint color_texture, GLuint depth_texture) {
    GLuint framebuffer = 0;
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, color_texture, 0);
    glNamedFramebufferTexture(framebuffer, GL_DEPTH_ATTACHMENT, depth_texture, 0);
    const GLenum status = glCheckNamedFramebufferStatus(framebuffer, GL_FRAMEBUFFER);
    if (status != GL_FRAMEBUFFER_COMPLETE)
        exit_with_error("the framebuffer status is 0x%x, expected GL_FRAMEBUFFER_COMPLETE", status);
    return framebuffer;
}

static void create_framebuffers(RenderTarget *target, const RenderSettings *settings, bool has_depth) {
    const GLuint color_texture = create_attachment(settings, 1, GL_SRGB8_ALPHA8);
    target->resolved_framebuffer = create_framebuffer(
        color_texture, has_depth ? create_attachment(settings, 1, GL_DEPTH_COMPONENT32F) : 0);
    target->multisample_framebuffer = target->resolved_framebuffer;
    if (settings->sample_count == 1)
        return;
    const GLuint multisample_texture = create_attachment(settings, 4, GL_SRGB8_ALPHA8);
    target->multisample_framebuffer = create_framebuffer(
        multisample_texture, has_depth ? create_attachment(settings, 4, GL_DEPTH_COMPONENT32F) : 0);
    target->integer_framebuffer = create_framebuffer(create_integer_view(color_texture, GL_TEXTURE_2D), 0);
    glBindTextureUnit(2, create_integer_view(multisample_texture, GL_TEXTURE_2D_MULTISAMPLE));
    target->resolve_program = program_link("resolve", read_shader("resolve"));
}

RenderTarget render_target_create(const RenderSettings *settings, bool has_depth) {
    RenderTarget target = {.width = settings->width, .height = settings->height};
    create_framebuffers(&target, settings, has_depth);
    glViewport(0, 0, target.width, target.height);
    glEnable(GL_FRAMEBUFFER_SRGB);
    glDisable(GL_DITHER);
    if (has_depth)
        glEnable(GL_DEPTH_TEST);
    // Reversed depth, near / distance, keeps its precision for any near plane.
    glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    glClearDepth(0);
    glDepthFunc(GL_GREATER);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    // The projection flips y, so that the row order and the sample positions match Tinct's.
    glFrontFace(GL_CW);
    glEnable(GL_CULL_FACE);
    return target;
}

void render_target_resolve(const RenderTarget *target, bool includes_depth) {
    if (!target->resolve_program)
        return;
    glBindFramebuffer(GL_FRAMEBUFFER, target->integer_framebuffer);
    glUseProgram(target->resolve_program);
    glDisable(GL_BLEND);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    if (includes_depth)
        glBlitNamedFramebuffer(target->multisample_framebuffer, target->resolved_framebuffer, 0, 0,
                               target->width, target->height, 0, 0, target->width, target->height,
                               GL_DEPTH_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, target->resolved_framebuffer);
}
