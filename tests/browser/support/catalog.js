// Builds small catalogs.

/**
 * A package's documents. The first channel is the default, and each reads like
 * "1.0.0; 1.2.0 replaces 1.0.0 skips 1.1.0 skipRange >=0.1.0 <1.2.0".
 */
export function operator(name, channels, { csv = {}, properties = [], ...declared } = {}) {
  const versions = new Set();
  const entry = (text) => {
    const [edges, skipRange] = text.trim().split(" skipRange ");
    const named = (verb) =>
      [...edges.matchAll(new RegExp(`${verb} (\\S+)`, "g"))].map((match) => `${name}.v${match[1]}`);
    const [version] = edges.split(" ");
    versions.add(version);
    return { name: `${name}.v${version}`, replaces: named("replaces")[0], skips: named("skips"), skipRange };
  };
  const bundle = (version) => ({
    schema: "olm.bundle",
    package: name,
    name: `${name}.v${version}`,
    image: `registry.example.com/${name}:v${version}`,
    properties: [
      { type: "olm.package", value: { packageName: name, version } },
      { type: "olm.csv.metadata", value: csv },
      ...properties,
    ],
  });
  const listed = Object.entries(channels).map(([channel, text]) => ({
    schema: "olm.channel",
    package: name,
    name: channel,
    entries: text.split(";").map(entry),
  }));
  return [
    { schema: "olm.package", name, defaultChannel: listed[0].name, ...declared },
    ...listed,
    ...[...versions].map(bundle),
  ];
}
