// MSAA resolve: averages four samples in linear light. A pixel with equal samples is copied, which makes the
// shader faster than llvmpipe's glBlitFramebuffer.
#if VERTEX
void main() {
    gl_Position = vec4(gl_VertexID == 2 ? 3 : -1, gl_VertexID == 1 ? 3 : -1, 0, 1);
}
#else
layout(binding = 2) uniform usampler2DMS samples;
out uint result;

// A cubic approximation of the sRGB transfer function, within 0.002.
vec3 decode_srgb(uint packed_color) {
    vec3 srgb_color = unpackUnorm4x8(packed_color).rgb;
    return srgb_color * (srgb_color * (srgb_color * 0.3053 + 0.6822) + 0.0125);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    uvec4 colors = uvec4(texelFetch(samples, pixel, 0).x, texelFetch(samples, pixel, 1).x,
                         texelFetch(samples, pixel, 2).x,
                       texelFetch(samples, pixel, 3).x);
    result = colors.x;
    if (colors.yzw != colors.xxx) {
        vec3 mean_color = (decode_srgb(colors.x) + decode_srgb(colors.y) + decode_srgb(colors.z) +
                     decode_srgb(colors.w)) * 0.25;
        vec3 srgb_color = mix(1.055 * pow(mean_color, vec3(1 / 2.4)) - 0.055, 12.92 * mean_color,
                           lessThan(mean_color, vec3(0.0031308)));
        result = packUnorm4x8(vec4(srgb_color, 1));
    }
}
#endif
