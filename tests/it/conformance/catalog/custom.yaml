# Custom schemas. They share one file, because opm keeps their order only within a file.
schema: example.com.note
package: kiln
name: second
values: [1, 2.5, true, null, text, {nested: []}]
---
schema: example.com.note
package: kiln
name: first
---
schema: example.com.note
package: kiln
name: first
---
schema: example.com.note
text: It names no package.
---
schema: example.com.note
package: absent
