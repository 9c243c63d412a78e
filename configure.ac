AC_PREREQ([2.69])
AC_INIT([lua-callgrind], m4_esyscmd_s([sed -n 's/^#define LCG_VERSION "\(.*\)"/\1/p' src/base/version.h]))
AC_CONFIG_SRCDIR([src/module/module.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

m4_syscmd([sh tools/stanzas])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AC_ARG_ENABLE([assertions],
  [AS_HELP_STRING([--enable-assertions],
    [abort when an invariant is broken; for tests, and the default with the sanitizers])],
  [], [enable_assertions=$enable_sanitizers])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla"
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AS_IF([test "x$enable_sanitizers" = xyes],
  [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AS_IF([test "x$enable_assertions" = xyes], [ASSERTION_CPPFLAGS=-DLCG_ASSERTIONS])
AC_SUBST([ASSERTION_CPPFLAGS])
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

dnl A module is built for an ABI. One serves Lua 5.1 and LuaJIT, with the headers of either.
m4_foreach_w([N], [1 2 3 4 5], [
  LCG_FIND_LUA([LUA5]N, [5.]N, [lua5.]N[ lua-5.]N[ lua5]N[ lua])
  headers=$found
  ABI5[]N[]_CFLAGS=$LUA5[]N[]_CFLAGS
  m4_if(N, [1], [AS_IF([test $found = no && test -n "$LUAJIT_PACKAGE"],
    [headers=yes ABI51_CFLAGS=$LUAJIT_CFLAGS])])
  AC_SUBST([ABI5]N[_CFLAGS])
  AM_CONDITIONAL([HAVE_ABI5]N, [test $headers = yes])
])
AS_IF([test -z "$found_luas"],
  [AC_MSG_ERROR([pkg-config finds no Lua: install the headers of LuaJIT 2.1 or Lua 5.1 to 5.5])])

AC_SEARCH_LIBS([dlopen], [dl])

dnl Only the command links these, so they stay out of LIBS.
module_libs=$LIBS
AC_CHECK_HEADER([zlib.h], [AC_CHECK_LIB([z], [gzread])])
AS_IF([test "x$ac_cv_lib_z_gzread" != xyes],
  [AC_MSG_ERROR([the command needs zlib: install its headers (zlib1g-dev on Debian)])])
AC_SEARCH_LIBS([iconv_open], [iconv], [], [AC_MSG_ERROR([the command needs iconv])])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SUBST([CLI_LIBS], [$LIBS])
LIBS=$module_libs

AM_CONDITIONAL([FOR_LINUX], [case $host_os in linux*) true ;; *) false ;; esac])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([building for:$found_luas])
