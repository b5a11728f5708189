// Stands in for a desktop: draws OpenGL ES frames off screen, with no display.
//   bench_frames width= height= milliseconds= [rounds=]
// Prints a line once it has sized a frame. Then each line "SECONDS HERTZ" on stdin draws for that
// long, free-running if HERTZ is 0, and prints when each frame started and ended.
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <thread>

#include "tests/bench/program.hpp"

namespace clsplit::bench {
namespace {

constexpr const char* vertex_source = R"(#version 300 es
void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
})";

constexpr const char* fragment_source = R"(#version 300 es
precision highp float;
uniform highp int rounds;
out vec4 colour;
void main() {
    vec4 x = fract(gl_FragCoord.xyxy * vec4(0.001, 0.002, 0.003, 0.005));
    for (highp int done = 0; done < rounds; ++done) x = x * x - 1.9;
    colour = x * 0.25 + 0.5;
})";

bool make_current(EGLDisplay display, EGLint width, EGLint height) {
    const std::array<EGLint, 7> kind{
        EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_RED_SIZE, 8,
        EGL_NONE};
    const std::array<EGLint, 5> size{EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE};
    const std::array<EGLint, 3> version{EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint found = 0;
    if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_ES_API) ||
        !eglChooseConfig(display, kind.data(), &config, 1, &found) || found == 0) {
        return false;
    }
    EGLSurface surface = eglCreatePbufferSurface(display, config, size.data());
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, version.data());
    return surface != EGL_NO_SURFACE && context != EGL_NO_CONTEXT &&
           eglMakeCurrent(display, surface, surface, context);
}

// Takes the first device that works. Mesa lists its software renderer last.
void open_device(EGLint width, EGLint height) {
    const auto list =
        reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    const auto display_of = reinterpret_cast<PFNEGLGETPLATFORMDISPLAYEXTPROC>(
        eglGetProcAddress("eglGetPlatformDisplayEXT"));
    std::array<EGLDeviceEXT, 32> devices{};
    EGLint count = 0;
    if (list == nullptr || display_of == nullptr)
        throw std::runtime_error("no EGL driver lists its devices");
    list(devices.size(), devices.data(), &count);
    for (EGLDeviceEXT device : std::span(devices.data(), static_cast<size_t>(count))) {
        if (make_current(display_of(EGL_PLATFORM_DEVICE_EXT, device, nullptr), width, height)) {
            glViewport(0, 0, width, height);
            return;
        }
    }
    throw std::runtime_error("none of " + std::to_string(count) +
                             " EGL devices draws OpenGL ES 3 off screen");
}

// Returns the location of `rounds`.
GLint use_shaders() {
    const GLuint program = glCreateProgram();
    const auto attach = [program](GLenum kind, const char* source) {
        const GLuint shader = glCreateShader(kind);
        glShaderSource(shader, 1, &source, nullptr);
        glCompileShader(shader);
        glAttachShader(program, shader);
    };
    attach(GL_VERTEX_SHADER, vertex_source);
    attach(GL_FRAGMENT_SHADER, fragment_source);
    glLinkProgram(program);
    glUseProgram(program);
    if (glGetError() != GL_NO_ERROR) {
        std::array<char, 2048> log{};
        glGetProgramInfoLog(program, log.size(), nullptr, log.data());
        throw std::runtime_error(std::string("the shaders did not build: ") + log.data());
    }
    return glGetUniformLocation(program, "rounds");
}

void draw_frame() {
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glFinish();
}

double median_frame_seconds() {
    std::array<double, 5> seconds{};
    for (double& taken : seconds) {
        const double start = now();
        draw_frame();
        taken = now() - start;
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
}

GLint rounds_lasting(double wanted, GLint location) {
    double rounds = 16;
    for (int attempt = 0, close = 0; attempt < 20 && close < 3; ++attempt) {
        glUniform1i(location, static_cast<GLint>(rounds));
        const double factor = wanted / median_frame_seconds();
        close = std::abs(factor - 1) < 0.01 ? close + 1 : 0;
        rounds = std::clamp(rounds * std::min(factor, 16.0), 1.0, 1e7);
    }
    return static_cast<GLint>(rounds);
}

// As under vertical sync, a frame that misses its tick holds the next one until the tick after.
void draw_for(double seconds, double hertz) {
    std::vector<double> starts;
    std::vector<double> ends;
    const double first = now();
    while (now() < first + seconds) {
        starts.push_back(now());
        draw_frame();
        ends.push_back(now());
        if (hertz == 0) continue;
        const double tick = first + std::ceil((ends.back() - first) * hertz) / hertz;
        std::this_thread::sleep_for(Seconds(tick - now()));
    }
    if (glGetError() != GL_NO_ERROR) throw std::runtime_error("drawing failed");
    Report().add("starts", starts).add("ends", ends).print();
}

void serve(const Arguments& arguments) {
    const auto integer = [&](const char* name) {
        return static_cast<GLint>(arguments.count(name));
    };
    open_device(integer("width"), integer("height"));
    const GLint location = use_shaders();
    const GLint rounds = arguments.has("rounds")
                             ? integer("rounds")
                             : rounds_lasting(arguments.number("milliseconds") / 1000, location);
    glUniform1i(location, rounds);
    Report()
        .add("renderer", std::string(reinterpret_cast<const char*>(glGetString(GL_RENDERER))))
        .add("rounds", rounds)
        .add("frame_seconds", median_frame_seconds())
        .print();
    double seconds = 0;
    double hertz = 0;
    while (std::cin >> seconds >> hertz) draw_for(seconds, hertz);
}

}  // namespace
}  // namespace clsplit::bench

int main(int argc, char** argv) try {
    clsplit::bench::serve(clsplit::bench::Arguments({argv + 1, argv + argc}));
    return 0;
} catch (const std::exception& error) {
    std::cerr << "bench_frames: " << error.what() << '\n';
    return 1;
}
