# An upgrade graph with every kind of edge, in three channels, and every kind of deprecation.
schema: olm.package
name: kiln
defaultChannel: stable
description: Fires pots & <tiles>.
icon:
  base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciLz4=
  mediatype: image/svg+xml
---
schema: olm.channel
package: kiln
name: stable
entries:
  # The head is not the last entry. Its skips repeat a name, and hold one that is no bundle.
  - name: kiln.v1.2.0
    replaces: kiln.v1.1.0
    skips: [kiln.v1.1.1, kiln.v0.0.1, kiln.v1.1.1]
    skipRange: ">=1.0.0 <1.2.0"
  - name: kiln.v1.0.0
    replaces: kiln.v0.9.0
  - name: kiln.v1.1.0
    replaces: kiln.v1.0.0
  - name: kiln.v1.1.1
    replaces: kiln.v1.1.0
---
schema: olm.channel
package: kiln
name: fast
entries:
  - name: kiln.v1.2.0
  # The head both replaces and skips one bundle.
  - name: kiln.v2.0.0-rc.1
    replaces: kiln.v1.2.0
    skips: [kiln.v1.2.0, kiln.v1.1.0]
    skipRange: 1.x  ||  > = 0.1.0 <1.0.0
---
# Names sort by bytes, so this channel comes first. Its head has the lower version.
schema: olm.channel
package: kiln
name: Legacy
entries:
  - name: kiln.v1.1.0
  - name: kiln.v1.0.0
    replaces: kiln.v1.1.0
---
schema: olm.deprecations
package: kiln
entries:
  - reference: {schema: olm.channel, name: Legacy}
    message: Use the channel stable.
  - reference: {schema: olm.bundle, name: kiln.v1.0.0}
    message: |
      It cracks the glaze.
      Upgrade to 1.1.0.
