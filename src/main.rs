//! The `wheelabi` command.

/// It is quicker than the system's with many small values, and reuses large buffers.
#[cfg(not(target_os = "macos"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    wheelabi::run_command_line()
}
