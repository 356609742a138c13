# The pipeline's checks. docs/pipeline.md shows how to add an expectation.
config_version: 4.0
config_variables_file_path: uncommitted/config_variables.yml
plugins_directory: plugins/
stores:
  expectations_store:
    class_name: ExpectationsStore
    store_backend:
      class_name: TupleFilesystemStoreBackend
      suppress_store_backend_id: true
      base_directory: expectations/
  validation_results_store:
    class_name: ValidationResultsStore
    store_backend:
      class_name: TupleFilesystemStoreBackend
      base_directory: uncommitted/validations/
  checkpoint_store:
    class_name: CheckpointStore
    store_backend:
      class_name: TupleFilesystemStoreBackend
      suppress_store_backend_id: true
      base_directory: checkpoints/
  validation_definition_store:
    class_name: ValidationDefinitionStore
    store_backend:
      class_name: TupleFilesystemStoreBackend
      base_directory: validation_definitions/
expectations_store_name: expectations_store
validation_results_store_name: validation_results_store
checkpoint_store_name: checkpoint_store
# Data Docs load from other hosts, so the stages write their own pages.
data_docs_sites: {}
progress_bars:
  globally: false
fluent_datasources:
  pipeline:
    type: pandas
    id: 8ba4ba0c-bf03-479e-91fc-3deed9db04c5
    assets:
      frames:
        type: dataframe
        id: f649ffb0-0f45-46ea-be84-f7bd874364c1
        batch_metadata: {}
        batch_definitions:
          all:
            id: 92c286b9-8121-41d2-b790-39271af68049
            partitioner:
      labels:
        type: dataframe
        id: 24cf760c-aed9-44db-a154-5aa135c74264
        batch_metadata: {}
        batch_definitions:
          all:
            id: 26862d6a-ea5e-4313-ade4-0fa9bf184d18
            partitioner:
      classes:
        type: dataframe
        id: ccfe7b00-b6d4-44f2-92fb-96dc92154d88
        batch_metadata: {}
        batch_definitions:
          all:
            id: 7eea52a6-c83d-4fdb-9505-573355f9dadb
            partitioner:
      masks:
        type: dataframe
        id: 557ffc00-42ca-4fb8-89c2-6de9c7453c18
        batch_metadata: {}
        batch_definitions:
          all:
            id: e961ae70-4773-43b4-9070-d3469d5122f5
            partitioner:
analytics_enabled: false
data_context_id: cb0ee607-41fc-4e87-9de3-1eb11f7d875f
