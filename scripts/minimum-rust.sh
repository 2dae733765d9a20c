# Sourced by the scripts that need more than rustup's toolchain: it puts the minimum Rust version on
# the PATH, with the standard library's source and other platforms' builds. Needs micromamba.

version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
toolchain=${TOOLCHAIN:-$PWD/target/rust-$version}
packages=(rust rust-src rust-std-{aarch64-unknown-linux-gnu,{aarch64,x86_64}-apple-darwin,x86_64-pc-windows-msvc})
[[ -d $toolchain ]] || micromamba create -q -y -p "$toolchain" -c conda-forge "${packages[@]/%/=$version}"

export PATH=$toolchain/bin:$PATH
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
