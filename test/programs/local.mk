EXTRA_DIST += test/programs test/hosts test/page
EXTRA_DIST += package.json package-lock.json .npmrc eslint.config.js tsconfig.json
