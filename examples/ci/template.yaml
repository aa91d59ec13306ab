# Proposes twice the workers for the job in nightly.json.
Parameters:
  Workers: {Type: Number, Default: 20}
Resources:
  Scripts:
    Type: AWS::S3::Bucket
  NightlySales:
    Type: AWS::Glue::Job
    Properties:
      Name: nightly-sales
      Role: glue-jobs
      GlueVersion: "5.0"
      WorkerType: G.1X
      NumberOfWorkers: !Ref Workers
      Timeout: 120
      Command:
        Name: glueetl
        ScriptLocation: !Sub s3://${Scripts}/nightly.py
      DefaultArguments:
        --TempDir: !Sub s3://${Scripts}/temporary/
        --conf: spark.sql.shuffle.partitions=64 --conf spark.sql.adaptive.enabled=true
