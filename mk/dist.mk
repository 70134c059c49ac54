.PHONY: dist

dist: PLUGIN_ARCHS = amd64
dist: plugin ## Build a tarball and a .deb in dist/ that need neither Go, npm nor a network
	deploy/package/build.sh dist/$(PLUGIN_ID)
