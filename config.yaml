# Which experiments `snakemake` runs. For one call: snakemake --cores 2 --config run=paper
run: [quick]

# Every fold, candidate set, group and fit follows from this number alone.
seed: 0

# A folder that is tried for data files before the network.
mirror: null

# Fits per job. By default it follows from the fits' size and from --cores or --jobs.
batch_size: null

# Lists sweep: every data set meets every setting and every method. See docs/config.md.
experiments:
  # A first look at both kinds of supervision. It downloads nothing.
  quick:
    folds: 5
    repeats: 2
    tasks:
      - datasets: [ecoli, vehicle, movement]
        # A share p of the rows each get r false labels beside the true one.
        candidates: {p: [0.45, 0.75], r: 2}
        methods: [candidate_classifier, pllog, pllog_nb, plknn, majority, supervised]
      - datasets: [wdbc, ionosphere, pima]
        # Only each group's class shares are known.
        groups: {size: [8, 32]}
        methods: [proportion_classifier, qgp, ranked_qgp, invcal, majority, supervised]

  # Zhou and Gu's Tables 2 to 4: 2,350 fits.
  paper:
    folds: 5
    repeats: 5
    tasks:
      - datasets: [ecoli, ctg, yeast, segment, movement]
        candidates: {p: [0.15, 0.45, 0.75], r: [1, 2, 3]}
        methods: [pllog, pllog_nb]
      - datasets: [birdsong, msrcv2] # these bring their own candidate sets
        methods: [pllog, pllog_nb]

  # Every method for candidate sets.
  candidates:
    tasks:
      - datasets: [lost, msrcv2, birdsong]
        methods: &candidate_methods
          - candidate_classifier
          - candidate_em
          - pllog
          - pllog_nb
          - marginal_logistic
          - plknn
          - plsvm
          - clpl
          - ipal
          - plaggd
          - proden
          - majority
          - supervised
      - datasets: [ecoli, ctg, yeast, segment, movement]
        candidates: {p: 0.75, r: 3}
        methods: *candidate_methods

  # Every method for group shares.
  proportions:
    tasks:
      - datasets: [wdbc, ionosphere, pima, saheart, german, digits_parity, moons, hastie]
        groups: {size: [8, 32, 64]}
        methods:
          - proportion_classifier
          - qgp
          - ranked_qgp
          - kernel_probit
          - aggregate_output
          - mean_map
          - lmm
          - amm
          - invcal
          - alter_svm
          - soft_logistic
          - majority
          - supervised
      - datasets: [digits] # ten classes
        groups: {size: 16}
        methods: [proportion_classifier, mean_map, soft_logistic, majority, supervised]
      - datasets: [contraception, chem97] # real districts and schools, held out whole
        methods: [proportion_classifier, mean_map, invcal, soft_logistic, majority, supervised]

  # Crosstabs of 565 districts, against their published tables. It downloads 8 files.
  elections:
    kind: elections
    elections: [NZ_2002, NZ_2005, NZ_2008, NZ_2011, NZ_2014, NZ_2017, NZ_2020, SCO_2007]

  # The tables below, compared with no true labels. The best method is saved for `predict`.
  examples:
    repeats: 2
    tasks:
      - datasets: [songs]
        methods: [candidate_classifier, {pllog: {tune: {rho: [0.1, 1, 10]}}}, plknn, majority]
      - datasets: [people]
        methods: [proportion_classifier, mean_map, soft_logistic, majority]

# Your own tables, by the options of `coarselearn fit`. See docs/own-data.md.
datasets:
  songs: {path: data/songs.csv, candidates: species, id: id, block: recording, labels: checked}
  people: {path: data/people.csv, group: district, shares: data/districts.csv, id: id}
