// A host in Go that spends most of a sampled recording in Go code, beside many small goroutines.
// A signal handler that runs on a goroutine's own stack overwrites its neighbours.
package main

// #include <lauxlib.h>
// #include <lualib.h>
// static lua_State *L;
// static int run(const char *source) {
//     if (!L) luaL_openlibs(L = luaL_newstate());
//     return luaL_dostring(L, source);
// }
import "C"

import (
	"os"
	"runtime"
	"time"
)

func run(source string) {
	if C.run(C.CString(source)) != 0 {
		os.Exit(1)
	}
}

func main() {
	questions, answers, ended := make(chan int), make(chan int), make(chan bool)
	echo := func() {
		for question := range questions {
			answers <- question
		}
	}
	for at := 0; at < 400; at++ {
		go echo()
		if at != 200 {
			continue
		}
		go func() {
			runtime.LockOSThread()
			run(`require("callgrind").start { mode = "sample", interval = 0.5, file = "profile" }`)
			for began := time.Now(); time.Since(began) < time.Second; run("for _ = 1, 1e4 do end") {
				sum := 0
				for step := 0; step < 500000; step++ {
					sum += step % 3
				}
				questions <- sum
				<-answers
			}
			run(`assert(require("callgrind").stop())`)
			ended <- true
		}()
	}
	<-ended
	runtime.GC()
}
