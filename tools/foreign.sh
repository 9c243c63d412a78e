# Programs and libraries that Debian does not install here, for the scripts that source this.
# They run in the top folder, and everything goes to build/foreign.
# shellcheck shell=bash

foreign=$PWD/build/foreign

# from_conda FOLDER PACKAGE: conda-forge's package, in $foreign/FOLDER.
from_conda() {
    [ -d "$foreign/$1/bin" ] || micromamba create -q -y -p "$foreign/$1" -c conda-forge "$2"
}

# from_debian FOLDER ARCHITECTURE PACKAGE...: Debian's packages, unpacked in $foreign/FOLDER.
from_debian() {
    local folder=$foreign/$1 package
    local apt=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2"
        -o "Dir::State=$folder/apt" -o "Dir::State::status=/dev/null" -o "Dir::Cache=$folder/apt"
        -o "APT::Sandbox::User=$(id -un)")
    [ ! -d "$folder/usr" ] || return 0
    mkdir -p "$folder/apt/lists/partial"
    (cd "$folder/apt" && "${apt[@]}" update && "${apt[@]}" download "${@:3}")
    for package in "$folder"/apt/*.deb; do dpkg -x "$package" "$folder"; done
}

# Makes $foreign/lua5.5 and $foreign/luajit-newest.
get_newest_vms() {
    from_conda lua 'lua=5.5'
    from_conda luajit luajit
    ln -sf lua/bin/lua "$foreign/lua5.5"
    ln -sf luajit/bin/luajit "$foreign/luajit-newest"
}

# Makes $foreign/arm64, a root for qemu.
get_arm64_root() {
    from_debian arm64 arm64 libc6 libgcc-s1 libreadline8 libtinfo6 zlib1g-dev lua-lpeg \
        luajit libluajit-5.1-2 libluajit-5.1-common lua5.4 liblua5.4-dev liblua5.1-0-dev
}
