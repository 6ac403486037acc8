$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [sheet]
properties:
  sheet:
    description: The sample sheet
    type: string
  out:
    description: The folder for the results
    type: string
    default: results
  fit_count:
    description: How many sections the pipeline is fitted on
    type: integer
    minimum: 1
    default: 8
  seed:
    description: Draws those sections, and seeds the fit
    type: integer
    minimum: 0
    default: 0
  settings:
    description: A TOML file of settings for the fit
    type: string
  fit_options:
    description: Further options of `histotope run`
    type: string
    default: ""
  read_options:
    description: Options that say how every section is read
    type: string
    default: ""
  program:
    description: The histotope program
    type: string
    default: histotope
