AC_PREREQ([2.69])
AC_INIT([lua-callgrind], m4_esyscmd_s([sed -n 's/^#define LCG_VERSION "\(.*\)"/\1/p' src/base/version.h]))
AC_CONFIG_SRCDIR([src/module/module.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla"
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AS_IF([test "x$enable_sanitizers" = xyes],
  [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
dnl A hook calls into Lua many times for each event.
AC_MSG_CHECKING([whether $CC takes -fno-plt])
saved_cflags=$CFLAGS
CFLAGS="$CFLAGS -Werror -fno-plt"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM], [TUNING_CFLAGS=-fno-plt; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
CFLAGS=$saved_cflags
AC_SUBST([TUNING_CFLAGS])
AC_SUBST([WARNING_CFLAGS])
AC_SUBST([SANITIZER_CFLAGS])

dnl LCG_FIND_LUA(PREFIX, VERSION, PKG-CONFIG NAMES): sets PREFIX_PACKAGE, PREFIX_CFLAGS,
dnl PREFIX_LIBS and HAVE_PREFIX.
AC_DEFUN([LCG_FIND_LUA], [
  found=no
  for package in $3; do
    AS_IF([$PKG_CONFIG --exists "$package >= $2 $package < $2.99"], [
      $1_CFLAGS=`$PKG_CONFIG --cflags $package`
      $1_LIBS=`$PKG_CONFIG --libs $package`
      $1_PACKAGE=$package
      found=yes
      found_luas="$found_luas $package"
      break])
  done
  AC_SUBST([$1_PACKAGE])
  AC_SUBST([$1_CFLAGS])
  AC_SUBST([$1_LIBS])
  AM_CONDITIONAL([HAVE_$1], [test $found = yes])
])
LCG_FIND_LUA([LUAJIT], [2.1], [luajit])
LCG_FIND_LUA([LUA51], [5.1], [lua5.1 lua-5.1 lua51 lua])
LCG_FIND_LUA([LUA52], [5.2], [lua5.2 lua-5.2 lua52 lua])
LCG_FIND_LUA([LUA53], [5.3], [lua5.3 lua-5.3 lua53 lua])
LCG_FIND_LUA([LUA54], [5.4], [lua5.4 lua-5.4 lua54 lua])
LCG_FIND_LUA([LUA55], [5.5], [lua5.5 lua-5.5 lua55 lua])
AS_IF([test -z "$found_luas"],
  [AC_MSG_ERROR([pkg-config finds no Lua: install the headers of LuaJIT 2.1 or Lua 5.1 to 5.5])])

dnl One module serves Lua 5.1 and LuaJIT, and either one's headers will build it.
AS_IF([test -z "$HAVE_LUA51_TRUE"], [ABI51_CFLAGS=$LUA51_CFLAGS], [ABI51_CFLAGS=$LUAJIT_CFLAGS])
AC_SUBST([ABI51_CFLAGS])
AM_CONDITIONAL([HAVE_ABI51], [test -z "$HAVE_LUA51_TRUE" || test -z "$HAVE_LUAJIT_TRUE"])

AC_SEARCH_LIBS([dlopen], [dl])

dnl Only the command links zlib, so it stays out of LIBS.
AC_CHECK_HEADER([zlib.h], [AC_CHECK_LIB([z], [inflate], [ZLIB_LIBS=-lz])])
AS_IF([test -z "$ZLIB_LIBS"],
  [AC_MSG_ERROR([the command needs zlib: install its headers (zlib1g-dev on Debian)])])
AC_SUBST([ZLIB_LIBS])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([building for:$found_luas])
