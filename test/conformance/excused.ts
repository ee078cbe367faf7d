const inFolder = (folder: string, names: string) => names.split(' ').map((name) => `${folder}/${name}`);

/** The tests that are skipped, by reason. They are still run: one that passes is a failure, so this list stays true. */
export const EXCUSED: Readonly<Record<string, readonly string[]>> = {
  'SERVICE is refused': [
    ...inFolder('service', 'service1 service2 service3 service4a service5 service6 service7'),
    ...inFolder('syntax-fed', 'test_1 test_2 test_3'),
  ],
  'needs the axioms of RDF and RDFS, such as that each class is a subclass of itself': inFolder(
    'entailment',
    'rdf01 rdfs05 rdfs11 paper-sparqldl-Q1-rdfs sparqldl-02 sparqldl-03',
  ),
  'needs more of OWL than owl:inverseOf and owl:sameAs': [
    ...inFolder('entailment', 'paper-sparqldl-Q1 paper-sparqldl-Q2 paper-sparqldl-Q3 paper-sparqldl-Q4'),
    ...inFolder('entailment', 'parent3 parent4 parent5 parent6 parent7 parent8 parent9 parent10'),
    ...inFolder('entailment', 'simple1 simple2 simple3 simple4 simple5 simple6 simple7 simple8'),
    ...inFolder('entailment', 'sparqldl-10 sparqldl-11 sparqldl-12'),
  ],
  'needs RIF rules': inFolder('entailment', 'rif01 rif03 rif04 rif06'),
};

/** Variables whose expected values spell a number of the test's data in another way, so are compared by value. */
export const RESPELT: Readonly<Record<string, readonly string[]>> = {
  'cast/cast-decimal': ['v'],
  'csv-tsv-res/tsv03': ['o'],
};
